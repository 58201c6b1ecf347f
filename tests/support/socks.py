"""A SOCKS5 proxy on loopback, which connects only to loopback."""

import select
import socket
import socketserver
import threading


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        client.recv(257)
        client.sendall(b"\x05\x00")
        port = int.from_bytes(client.recv(262)[-2:])
        with socket.create_connection(("127.0.0.1", port)) as server:
            self.server.ports.append(port)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            while True:
                for ready in select.select([client, server], [], [])[0]:
                    if not (data := ready.recv(65536)):
                        return
                    (server if ready is client else client).sendall(data)


class SocksProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.ports = f"socks5://127.0.0.1:{self.server_address[1]}", []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)
