"""A Sphinx extension that links names such as ``ht.track`` to their reference entries."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

_NO_LINKS_IN = (nodes.reference, nodes.title, addnodes.pending_xref)


def link_names(app: Sphinx, document: nodes.document) -> None:
    for literal in list(document.findall(nodes.literal)):
        name = literal.astext().partition("(")[0]
        if not name.startswith("ht.") or isinstance(literal.parent, _NO_LINKS_IN):
            continue
        link = addnodes.pending_xref(
            refdomain="py",
            reftype="obj",
            reftarget="hypertraj" + name.removeprefix("ht"),
            refdoc=app.env.docname,
        )
        literal.replace_self(link)
        link += literal


def index_names(app: Sphinx, document: nodes.document) -> None:
    """Add index entries for names and options, which the search would tokenize or read as negated."""
    entries = []
    for signature in document.findall(addnodes.desc_signature):
        for anchor in signature["ids"][:1]:
            python_names = ["ht" + anchor.removeprefix("hypertraj")]
            names = signature.get("allnames", python_names)
            entries += [("single", name, anchor, "main", None) for name in names]
    if entries:
        document += addnodes.index(entries=entries)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", link_names)
    app.connect("doctree-read", index_names)
    return {"parallel_read_safe": True}
