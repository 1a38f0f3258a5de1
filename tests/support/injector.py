"""injector.py PORT CERTIFICATE KEY: a webhook that adds a container, which runs the pod's INJECT variable."""

import base64
import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Injector(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        main = request["object"]["spec"]["containers"][0]
        script = next((each["value"] for each in main.get("env", ()) if each["name"] == "INJECT"), "true")
        added = {"name": "injected", "image": main["image"], "command": ["sh", "-c", script]}
        added["resources"] = {"limits": {"memory": "24Mi"}}
        patch = base64.b64encode(json.dumps([{"op": "add", "path": "/spec/containers/-", "value": added}]).encode())
        review["response"] = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch", "patch": patch.decode()}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Injector)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*sys.argv[2:4])
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    print("listening", flush=True)
    server.serve_forever()
