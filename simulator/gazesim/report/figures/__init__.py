"""One figure a file. Each function gives a `Chart`, or None where the results have nothing to show."""
