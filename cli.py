"""`python cli.py ...` in a checkout starts the same program as `docanalysis ...`."""

from docanalysis.commands import main

if __name__ == "__main__":
    main()
