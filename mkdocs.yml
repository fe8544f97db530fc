# The manual as a site. scripts/docs builds it.
site_name: Orthant
site_description: A store and query engine for physics events and climate grids
site_dir: build-site
use_directory_urls: false # so that the pages also open from a folder, without a server

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks:
  - scripts/docs_hooks.py # makes the navigation, and brings in the files outside docs/ that pages link to

theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another host; Pygments colours the code instead

extra_css:
  - styles/tables.css

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as GitHub makes, so that one link serves the repository and the site.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_attribute_values: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
