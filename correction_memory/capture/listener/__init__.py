"""The listener: a question for the host's model, and what may be believed of its answer."""
