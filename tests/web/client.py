"""The pages without a browser."""

import html
import re
from html.parser import HTMLParser

from smmlab.web.app import create_app
from smmlab.web.site import Site
from tests.end_to_end.faults.room import until


class Page(HTMLParser):
    """`fields` are what a browser would send."""

    def __init__(self, response):
        super().__init__()
        self.status, self.html = response.status_code, response.text
        self.fields, self.links, self.errors, self._open = {}, [], {}, None
        self.feed(self.html)
        self.errors = {name: cause for name, cause in self.errors.items() if cause}
        self.words = " ".join(
            html.unescape(re.sub(r"<title>.*?</title>|<[^>]*>", " ", self.html)).split()
        )

    def link(self, part):
        return next(link for link in self.links if part in link)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "a":
            self.links.append(found["href"])
        elif tag == "input" and found.get("type") != "checkbox":
            self.fields[found["name"]] = found.get("value", "").replace("\n", "")
        elif tag == "select":
            self._select = found["name"]
        elif tag == "option" and "selected" in found:
            self.fields[self._select] = found.get("value")
        elif tag == "textarea":
            self._open = self.fields, found["name"]
        elif found.get("class") == "error":
            self._open = self.errors, found["id"].removeprefix("error-")

    def handle_data(self, data):
        if self._open:
            self._open[0][self._open[1]] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self._open = None


class Client:
    def __init__(self, lab):
        self.site = Site(lab, prefix="")
        self.app = create_app(self.site)
        self.http = self.app.test_client()
        self.http.get(f"/activity?token={self.site.token}")

    def get(self, address):
        """Once nothing in it is still being worked out."""

        def whole():
            page = Page(self.http.get(address, headers={"X-Poll": "1"}))
            return 'data-poll="0.5"' not in page.html and page

        return until(whole)

    def post(self, address, fields=None):
        return Page(self.http.post(address, data=fields or {}, follow_redirects=True))
