name: correction-memory check
description: Check a pull request or a push against the guards in .corrections.toml, as the base has them.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The commit that the change is added to. Its rules are the ones that count.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  head:
    description: The last commit of the change.
    default: ${{ github.event.pull_request.head.sha || github.sha }}
  model-command:
    description: >-
      To check the judged rules too, a program that answers a question on stdin, as a JSON array such as
      ["llm", "-m", "local"].
    default: ""
  sarif-file:
    description: Also write the findings of the literal guards to this file, as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      # Inputs reach the script as variables, so that no name of a branch is ever read as code.
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        MODEL_COMMAND: ${{ inputs.model-command }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -euo pipefail
        home=$(mktemp -d "$RUNNER_TEMP/correction-memory.XXXXXX")
        # With -I, Python imports nothing from the checkout, which is the pull request's to fill.
        python3 -I -m venv "$home/venv"
        python=$home/venv/bin/python
        [ -e "$python" ] || python=$home/venv/Scripts/python.exe
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

        # The first push of a branch has no commit before it.
        [ -n "${BASE//0/}" ] || BASE=origin/$DEFAULT_BRANCH
        check=("$python" -I -m correction_memory --workspace "$home" check --team)
        if [ -n "$SARIF_FILE" ]; then
          "${check[@]}" --format sarif -- "$BASE...$HEAD" >"$SARIF_FILE" || [ $? = 1 ]
        fi
        if [ -n "$MODEL_COMMAND" ]; then
          printf 'model_command = %s\n' "$MODEL_COMMAND" >"$home/correction-memory.toml"
          check+=(--judge)
        fi
        "${check[@]}" --format github -- "$BASE...$HEAD"
