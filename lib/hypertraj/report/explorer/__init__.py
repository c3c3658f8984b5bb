"""The animated disc page. Python serialises the tracks; the scripts in ``report/web`` draw them."""
