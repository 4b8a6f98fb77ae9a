"""Forgetting people, and telling them what is held. The rule is sql/rule.sql."""
