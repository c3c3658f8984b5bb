"""What P1 reports for each of its networks, and the settings that it used for each."""

import pandas as pd

# The data sets that stand for P1's networks in the book, in P1's order.
FIVE = ("usair-2013", "bitcoin-otc", "pgp-debian", "as-733", "arxiv-qfin")

# The weight α of the newest step in the moving average that gives the trend (App. G.1).
ALPHA = 0.01
THETA_ALPHA_BY_NETWORK = {"IPv6": 0.1}
MAX_LAG = 10  # App. D. A network for which P1 used another value has it in its attrs.

P1 = pd.DataFrame(
    {
        # Table 1
        "years": ["1988–2015", "2012–2016", "2003–2007", "2011–2017", "2011–2022"],
        "snapshots": [10_000, 1292, 1500, 300, 3977],
        "period": ["daily", "daily", "daily", "weekly", "daily"],
        # App. A
        "new_percent": [1.6, 0.14, 0.16, 6.3, 0.05],
        "gone_percent": [1.6, 0.0, 0.06, 5.8, 0.0],
        # Figs. 3, 12 and 11
        "h_kappa": [0.01, 0.02, 0.05, 0.13, 0.10],
        "h_theta": [0.08, 0.07, 0.30, 0.25, 0.46],
        "h_r": [0.004, 0.005, 0.01, 0.02, 0.09],
        "h_radius": [0.0008, 0.003, 0.007, 0.003, 0.11],
    },
    pd.Index(["US Air", "Bitcoin", "PGP", "IPv6", "arXiv"], name="network"),
)

# The nodes of App. H, with the exponents that the captions give.
EXAMPLES = pd.DataFrame(
    [
        (13, "US Air", "LAX", 0.001, 0.03),
        (14, "US Air", "BOS", 0.001, 0.01),
        (15, "US Air", "SAN", 0.001, 0.02),
        (16, "US Air", "LGA", 0.001, 0.005),
        (17, "Bitcoin", "146036", 0.002, 0.005),
        (18, "Bitcoin", "113864", 0.004, 0.01),
        (19, "Bitcoin", "1097470", 0.0001, 0.03),
        (20, "Bitcoin", "30238", 0.002, 0.06),
        (21, "PGP", "0x0D62001B", 0.01, 0.13),
        (22, "PGP", "0x0A84BCF5", 0.02, 0.24),
        (23, "PGP", "0x0CD8EF97", 0.01, 0.07),
        (24, "PGP", "0x0A23A932", 0.01, 0.14),
        (25, "IPv6", "1239", 0.01, 0.17),
        (26, "IPv6", "3320", 0.01, 0.20),
        (27, "IPv6", "5539", 0.007, 0.10),
        (28, "IPv6", "14840", 0.006, 0.40),
        (29, "arXiv", "1058", 0.11, 0.28),
        (30, "arXiv", "1218", 0.10, 0.34),
        (31, "arXiv", "1827", 0.11, 0.34),
        (32, "arXiv", "1674", 0.11, 0.46),
    ],
    columns=["figure", "network", "node", "h_r", "h_theta"],
).set_index("figure")
