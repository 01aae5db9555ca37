"""A browser's side of Web Push, done by libraries that share no code with Shinchaku.

browser.py subscribe                          prints new keys
browser.py open KEYS AUTHORIZATION BODY_FILE  checks a request's signature, and decrypts its body
"""

import json
import os
import sys
from pathlib import Path

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid02
from py_vapid.utils import b64urldecode, b64urlencode


def subscribe():
    key = ec.generate_private_key(ec.SECP256R1())
    public = key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    keys = {"p256dh": b64urlencode(public), "auth": b64urlencode(os.urandom(16))}
    return {"private": hex(key.private_numbers().private_value), "keys": keys}


def open_request(subscription, authorization, body_file):
    # py-vapid does not take the space that RFC 8292 has after the comma.
    authorization = authorization.replace(", ", ",")
    if not Vapid02.verify(authorization):
        sys.exit("the signature is wrong")
    token, signer = (part.split("=", 1)[1] for part in authorization.split(","))
    subscription = json.loads(subscription)
    key = ec.derive_private_key(int(subscription["private"], 16), ec.SECP256R1())
    auth = b64urldecode(subscription["keys"]["auth"].encode())
    text = http_ece.decrypt(Path(body_file).read_bytes(), private_key=key, auth_secret=auth, version="aes128gcm")
    claims = json.loads(b64urldecode(token.split(".")[1].encode()))
    return {"signer": signer, "claims": claims, "message": json.loads(text)}


if __name__ == "__main__":
    print(json.dumps({"subscribe": subscribe, "open": open_request}[sys.argv[1]](*sys.argv[2:])))
