"""How rules relate: to a task (relevance) and to each other (similarity)."""
