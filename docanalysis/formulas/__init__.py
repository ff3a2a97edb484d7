"""Reading formulas: ABM, TAP, their fusion, and LaTeX."""
