"""From what the user gave to a whole set of settings: names, defaults, rules and formats."""
