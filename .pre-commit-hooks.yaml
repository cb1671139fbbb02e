- id: hatch-skills-check
  name: Check skills
  description: Say what a build with the skills hook would say.
  entry: hatch-skills check
  language: python
  # Deleting a file or editing .gitignore can break a skill too, so always check the whole project.
  pass_filenames: false
  always_run: true
