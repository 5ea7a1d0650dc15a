title: nlikit
author: the nlikit authors
copyright: "2026"
only_build_toc_files: true
bibtex_bibfiles: [book/references.bib]

# `nlikit book` runs the notebooks first, through papermill, with the profile's parameters.
execute:
  execute_notebooks: "off"
  stderr_output: remove

parse:
  myst_enable_extensions: [attrs_inline, colon_fence, dollarmath]

html:
  use_multitoc_numbering: false

launch_buttons:
  binderhub_url: ""
  colab_url: ""

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, nlikit.report.theme]
  config:
    html_math_renderer: mathml
    # Any item here brings a second, hidden header, whose buttons the theme binds in place of the visible ones.
    html_theme_options: {navbar_persistent: [], use_fullscreen_button: false}
    bibtex_reference_style: author_year
    autodoc_typehints: none
    default_role: literal
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    # The copy button takes the commands of a block, without their prompts and their output.
    copybutton_prompt_text: '\$ |>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    copybutton_line_continuation_character: \
    html_static_path: [book/static]
    html_css_files: [book.css]
