- id: correction-memory
  name: Check the change against the team's rules
  description: Applies the guards in .corrections.toml, as last committed, to what is staged.
  entry: correction-memory check --team --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: correction-memory-message
  name: Check the commit message against the team's rules
  description: Applies the guards in .corrections.toml, as last committed, to the commit message.
  entry: correction-memory check --team --message
  language: python
  stages: [commit-msg]
  minimum_pre_commit_version: 3.2.0
