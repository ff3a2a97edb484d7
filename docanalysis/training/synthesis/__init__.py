"""Labelled lines and pages, typeset and then worn as paper and scanners wear them."""
