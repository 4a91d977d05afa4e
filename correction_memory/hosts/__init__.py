"""A folder a host, each translating between its own payloads and files and the use cases of app/."""
