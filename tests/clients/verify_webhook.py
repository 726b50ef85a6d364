"""`verify_webhook.py SECRET HEADERS BODY` prints the payload if PyPI's standardwebhooks takes it."""

import json
import sys

from standardwebhooks import Webhook

secret, headers, body = sys.argv[1:]
print(json.dumps(Webhook(secret).verify(body, json.loads(headers))))
