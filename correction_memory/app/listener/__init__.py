"""The listener's use cases. A prompt goes from `handover` to `asking`, the host's model, and `answers`."""
