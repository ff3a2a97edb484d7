"""Hierarchical Bayes networks, learned module by module from a table each.

The method is that of Wang, Zhang, Gao, Peng and Hu (2004). Nothing here knows of pages.
`hierarchy` declares a network, `tables` stores its training rows, `learning` fits it, and
`network` holds the result, for `inference`. The last two need only NumPy.
"""
