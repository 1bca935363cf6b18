"""Tables for the page and for papers. Each function gives a `Table`, or None where there is nothing to show."""
