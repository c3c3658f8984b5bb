"""The page that maps every figure, table and appendix of the papers to the book's counterpart."""

from html import escape

from nbformat import NotebookNode

from hypertraj.chapter.papers import PAPER_PARTS
from recorded import LinkTarget, extract_link_targets, extract_title

NETWORKS = ("US flights", "Bitcoin", "PGP", "the Internet", "arXiv")
MODELS = ("a geometric network", "the configuration model", "a random graph")
EXAMPLE_NODE_COUNT = 4  # nodes of each network in P1's App. H


def _number_figures(
    first_number: int, subject: str, cases: list[str] | tuple[str, ...]
) -> dict[str, str]:
    """Map consecutive figures of P1, from ``first_number``, to ``subject`` followed by each case."""
    return {
        f"P1 Fig. {number}": f"{subject} {case}" for number, case in enumerate(cases, first_number)
    }


SUBJECTS = {
    "P1 Fig. 1": "The popularity of one airport over time",
    "P1 Fig. 2": "The similarity of one airport over time",
    "P1 Fig. 3": "Hurst exponents of popularity and similarity in five networks",
    "P1 Fig. 4": "Trajectories in synthetic networks, with and without geometry",
    "P1 Fig. 5": "One airport's trajectories beside simulated ones",
    **_number_figures(6, "Size, degree and clustering over time:", NETWORKS),
    "P1 Fig. 11": "The radius of the disc over time",
    "P1 Fig. 12": "Hurst exponents of the radial coordinate",
    **_number_figures(
        13,
        "Real and simulated radius and angle:",
        [
            f"{network}, node {node + 1}"
            for network in NETWORKS
            for node in range(EXAMPLE_NODE_COUNT)
        ],
    ),
    **_number_figures(33, "Real and simulated hidden degree:", NETWORKS),
    **_number_figures(38, "A forecast of one node:", NETWORKS),
    **_number_figures(43, "One node's angle in", MODELS),
    **_number_figures(46, "One node's hidden degree in", MODELS),
    "P1 Table 1": "The five networks",
    "P1 App. A": "The data",
    "P1 App. B": "Hyperbolic embedding",
    "P1 App. C": "Aligning snapshots by rotation",
    "P1 App. D": "Estimating the Hurst exponent",
    "P1 App. E": "Velocities, and unwrapped angles",
    "P1 App. F": "The disc's radius, and the exponents of radial trajectories",
    "P1 App. G": "The model of fractional Brownian motion",
    "P1 App. H": "More examples of trajectories",
    "P1 App. I": "Forecasts",
    "P1 App. J": "Geometric and non-geometric synthetic networks",
    "P2 Fig. 1": "A small network in which nodes age",
    "P2 Fig. 2": "A node's activity without memory, solved and simulated",
    "P2 Fig. 3": "A node's activity with memory, solved and simulated",
    "P2 Fig. 4": "Fractional time beside ordinary time",
    "P2 Fig. 5": "Degrees and link weights under different memories",
}
HEADINGS = {
    "P1 Fig.": "The first paper's figures",
    ("P1 Table", "P1 App."): "The first paper's table and appendices",
    "P2": "The second paper's figures",
}


def _render_link(chapter_name: str, title: str, target: LinkTarget) -> str:
    link_text = title if target.section == title else f"{title}: {target.section}"
    return f'<a href="../notebooks/{chapter_name}.html#{target.anchor}">{escape(link_text)}</a>'


def collect_coverage_links(chapters: dict[str, NotebookNode]) -> dict[str, list[str]]:
    """Return, for each part of the papers, a link into each section that covers it.

    A figure is covered only by a figure, and a table by a table.
    """
    links: dict[str, dict[tuple[str, str], str]] = {part: {} for part in PAPER_PARTS}
    for name, notebook in chapters.items():
        title = extract_title(notebook)
        for target in extract_link_targets(notebook):
            for part in target.covers:
                kind = {"Fig.": "figure", "Table": "table"}.get(part.split()[1], target.kind)
                if target.kind == kind:
                    links[part].setdefault(
                        (name, target.section), _render_link(name, title, target)
                    )
    return {part: list(by_section.values()) for part, by_section in links.items()}


def render_page(chapters: dict[str, NotebookNode]) -> str:
    links = collect_coverage_links(chapters)
    lines = []
    for prefix, heading in HEADINGS.items():
        lines += ["", f"## {heading}", "", "| Part | Subject | Ours |", "|---|---|---|"]
        for part in (candidate for candidate in PAPER_PARTS if candidate.startswith(prefix)):
            label = part.partition(" ")[2].replace(" ", "&nbsp;")
            lines.append(
                f"| {label} | {SUBJECTS[part]} | {'<br>'.join(links[part]) or 'missing'} |"
            )
    return "\n".join(lines) + "\n"
