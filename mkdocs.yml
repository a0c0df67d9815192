site_name: subgoal
theme: readthedocs
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: { show_root_heading: true, show_source: false, members_order: source }
nav:
  - index.md
  - Tutorial: tutorial.md
  - How-to: [gymnasium.md, logs.md, things.md, driving.md, maps.md, comparing.md, own-parts.md]
  - Reference: [usage.md, api.md, mazes.md, walker.md, baselines.md, results.md, speed.md]
  - Explanation: [method.md, places.md, paper.md, architecture.md]
