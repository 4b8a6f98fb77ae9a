"""Sessions, journeys and customers, each kept by person."""
