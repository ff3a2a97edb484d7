"""Finding text: candidates, their attributes, and the page's Bayes network."""
