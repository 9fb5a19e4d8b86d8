site_name: Mavuno
site_description: From Kenyan posts and surveys to a versioned Hugging Face dataset
site_dir: build/site
use_directory_urls: false  # so that the pages open from disk, with no server

theme:
  name: material
  font: false
  palette: {primary: teal}
  features: [content.code.copy, navigation.footer, navigation.sections]

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: index.md
  - Tutorials: [tutorial-posts.md, tutorial-survey.md]
  - Collecting: [starting.md, sources.md, surveys.md, identity.md]
  - Curating: [curation.md, review.md, redaction.md, language.md, places.md, duplicates.md]
  - Labelling: [labels.md, llms.md, splits.md]
  - Models and results: [models.md, gpus.md, evaluation.md, reproduction.md]
  - Releasing: [releases.md, privacy.md]
  - Measurements: [accuracy.md, speed.md, scaling.md]
  - Reference: [recipe.md, python.md, architecture.md, data.md]
