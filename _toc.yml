format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/scorecard
      - file: book/install
      - file: book/notation
  - caption: From links to tracks
    numbered: 1
    chapters:
      - file: notebooks/embedding
      - file: notebooks/procrustes
      - file: notebooks/networks
      - file: notebooks/trajectories
  - caption: Measuring memory
    numbered: 1
    chapters:
      - file: notebooks/hurst
      - file: notebooks/estimators
      - file: notebooks/synthetic
      - file: notebooks/controls
      - file: notebooks/motion
      - file: notebooks/steady
  - caption: Modelling and forecasting
    numbered: 1
    chapters:
      - file: notebooks/fbm
      - file: notebooks/gallery
      - file: notebooks/forecasts
      - file: notebooks/links
  - caption: Memory in link formation
    numbered: 1
    chapters:
      - file: notebooks/activity
      - file: notebooks/memory
      - file: notebooks/bridge
  - caption: Using hypertraj
    chapters:
      - file: notebooks/own-network
      - file: book/data
      - file: book/running
      - file: book/exploring
      - file: book/commands
      - file: book/library
      - file: book/limits
  - caption: Appendices
    chapters:
      - file: book/coverage
      - file: book/corrections
      - file: book/benchmarks
      - file: book/contributing
      - file: book/embedder
      - file: book/bibliography
