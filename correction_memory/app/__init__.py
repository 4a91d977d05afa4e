"""One context, and each use case once. Hosts and front ends only translate to and from these."""
