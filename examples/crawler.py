#!/usr/bin/env python3
"""An outside crawler: fetches the `--external` sources that are due. Needs SHINCHAKU_SERVER and SHINCHAKU_TOKEN."""

import json
import os
import time
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

HANDED_BACK = ("Content-Type", "Content-Encoding", "ETag", "Last-Modified", "Retry-After", "Cache-Control")


def post(path, body, headers):
    url = f"{os.environ['SHINCHAKU_SERVER'].rstrip('/')}/api/v1{path}"
    headers = {"Authorization": f"Bearer {os.environ['SHINCHAKU_TOKEN']}", **headers}
    with urlopen(Request(url, body, headers), timeout=60) as answer:
        return json.load(answer)


def fetch(job):
    known = {"If-None-Match": job["etag"], "If-Modified-Since": job["last_modified"]}
    try:
        response = urlopen(Request(job["url"], headers={name: it for name, it in known.items() if it}), timeout=30)
    except HTTPError as error:  # A 304 or an error page is a response too.
        response = error
    headers = {name: response.headers[name] for name in HANDED_BACK if name in response.headers}
    return {"status": response.status, "url": response.url}, response.read(), headers


while jobs := post("/leases", b'{"limit": 10}', {})["items"]:
    for job in jobs:
        try:
            query, body, headers = fetch(job)
        except (OSError, HTTPException) as error:
            query, body, headers = {"reason": "connection", "message": error}, b"", {}
        print(job["url"], post(f"/leases/{job['lease']}?{urlencode(query)}", body, headers)["outcome"])
        time.sleep(float(os.environ.get("CRAWLER_PAUSE", "1")))
