"""Where the tables live. Everything above this package speaks GoogleSQL and knows no engine."""
