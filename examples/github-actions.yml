# A deploy that two members of the group release-team have to approve, other than whoever started it.
# People's names in decide must be their GitHub logins.
name: Deploy

on:
  workflow_dispatch:
    inputs:
      version:
        required: true

permissions:
  contents: read

jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    env:
      VERSION: ${{ inputs.version }}
    steps:
      - uses: actions/checkout@v5

      # DECIDE_PACKAGE is what pip installs decide from, such as git+https://HOST/PATH/decide@COMMIT.
      - run: pipx install "$DECIDE_PACKAGE"
        env:
          DECIDE_PACKAGE: ${{ vars.DECIDE_PACKAGE }}

      - name: Wait for approval
        env:
          DECIDE_URL: ${{ vars.DECIDE_URL }}
          DECIDE_TOKEN: ${{ secrets.DECIDE_AGENT_TOKEN }}
        # With exec, the signal of a cancelled run reaches decide, which withdraws the question.
        run: >-
          exec decide confirm --template deploy-approval --var service=shop --var "version=$VERSION"
          --assign release-team --quorum 2
          --not-by "$GITHUB_ACTOR" --not-by "$GITHUB_TRIGGERING_ACTOR"
          --key "deploy-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" --timeout 2h

      - run: ./deploy "$VERSION"
