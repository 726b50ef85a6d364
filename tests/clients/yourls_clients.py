"""`yourls_clients.py API KEY` drives PyPI's two YOURLS clients against a control with no links."""

import sys
import unittest

import pyourls3
import yourls

API, KEY = sys.argv[1:]
URL = "https://example.org/?a=1&b=2"
check = unittest.TestCase()


def by_get() -> None:
    client = yourls.YOURLSClient(f"{API}/yourls-api.php", signature=KEY)
    link = client.shorten(URL, keyword="first", title="Één")
    assert (link.shorturl, link.url, link.title) == ("https://go.example/first", URL, "Één")
    assert client.expand("first") == client.expand(link.shorturl) == URL
    assert client.url_stats("first") == link
    with check.assertRaises(yourls.YOURLSKeywordExistsError):
        client.shorten("https://example.org/other", keyword="first")
    other = client.shorten("https://example.org/other")
    with check.assertRaises(yourls.YOURLSURLExistsError) as known:
        client.shorten("https://example.org/other")
    assert known.exception.url == other
    with check.assertRaises(yourls.YOURLSHTTPError):
        client.expand("absent")
    totals = yourls.DBStats(total_clicks=0, total_links=2)
    assert client.stats("last", limit=2) == ([other, link], totals)
    assert client.db_stats() == totals


def by_post() -> None:
    client = pyourls3.Yourls(API, user="anyone", passwd=KEY)
    assert client.shorten(URL + "#3", keyword="third")["shorturl"] == "https://go.example/third"
    assert client.expand("third") == client.url_stats("third")["url"] == URL + "#3"
    assert client.stats()["total_links"] == 3
    with check.assertRaises(pyourls3.exceptions.Pyourls3URLAlreadyExistsError):
        client.shorten("https://example.org/other")
    with check.assertRaises(pyourls3.exceptions.Pyourls3APIError):
        pyourls3.Yourls(API, key="wrong")


by_get()
by_post()
