"""Serves a repository over HTTP on loopback: Claude Code refuses file:// marketplaces. Prints its port.

Usage: git_server.py REPOSITORY
"""

import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer("advertisement", b"001e# service=git-upload-pack\n0000", "--advertise-refs")

    def do_POST(self):
        self.answer("result", b"")

    def answer(self, kind, greeting, *flags):
        request = self.rfile.read(int(self.headers.get("content-length", 0)))
        command = ["git", "upload-pack", "--stateless-rpc", *flags, sys.argv[1]]
        self.send_response(200)
        self.send_header("content-type", f"application/x-git-upload-pack-{kind}")
        self.end_headers()
        self.wfile.write(greeting + subprocess.run(command, input=request, capture_output=True).stdout)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
