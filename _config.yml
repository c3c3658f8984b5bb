title: Networks in motion
author: The hypertraj authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [book/generated, book/measured] # included by other pages

execute:
  execute_notebooks: "off" # papermill has run them already

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

launch_buttons:
  notebook_interface: jupyterlab
  binderhub_url: "" # the build sets it when it knows the repository's address

html:
  home_page_in_navbar: true

sphinx:
  recursive_update: true # so that html_theme_options keeps the launch buttons
  config:
    # Jupyter Book's list, less what we do not use; its Thebe script would fail on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - name_links # in tools/
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_multitoc_numbering
      - sphinx_togglebutton
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
    html_theme_options:
      navbar_persistent: [] # the default adds a second search field, above the sidebar's
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_extra_path: [extra] # the build puts the figures there
    math_numfig: false # equations count from 1 in each chapter, as they do in JupyterLab
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    myst_heading_anchors: 3
    copybutton_prompt_text: '>>> |\.\.\.(?: |$)' # only lines with a prompt are copied, without it
    copybutton_prompt_is_regexp: true
    autodoc_typehints: none
    autodoc_member_order: bysource
    autodoc_class_signature: mixed
    toc_object_entries_show_parents: hide
    napoleon_use_rtype: false
    napoleon_use_param: false
    napoleon_custom_sections: [[Attributes, params_style]]
