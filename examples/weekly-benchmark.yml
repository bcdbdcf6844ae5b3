# Copy this to .github/workflows/. Each week it adds the new changes to the benchmark, runs the agents on the tasks
# that they have not yet seen, and posts the report as a comment on one issue.
# Its artifact holds the tasks' keys and the transcripts. Whoever can read the repository can download it.
name: Weekly benchmark

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  actions: read
  contents: read
  pull-requests: read
  issues: write

concurrency: benchmark

jobs:
  benchmark:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # A shallow clone has no history to mine.
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install
        env:
          # A repository variable: the git URL or tarball to install from.
          SOURCE: ${{ vars.REPOTRIAL_SOURCE }}
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu keeps user namespaces, and so the sandbox, from plain users.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          npm install --prefix "$RUNNER_TEMP/tool" "$SOURCE"
          echo "$RUNNER_TEMP/tool/node_modules/.bin" >>"$GITHUB_PATH"

      # The store holds the proofs and the attempts that were paid for. GitHub drops a cache that was not used for
      # a week, so it goes from run to run as an artifact.
      - name: Fetch the last store
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          last=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=repotrial-store" \
            --jq '[.artifacts[] | select((.expired | not) and .workflow_run.head_repository_id == .workflow_run.repository_id)][0].workflow_run.id // empty')
          if [ -n "$last" ]; then gh run download "$last" --name repotrial-store --dir .repotrial; fi

      - name: Build
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: repotrial build . --limit 100

      - name: Run
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: repotrial run fix --agent loop:openai/gpt-6.1-sol --agent loop:openai/gpt-6-luna --budget 20

      - name: Report
        run: repotrial report fix --format markdown --output report.md

      - name: Post
        env:
          GH_TOKEN: ${{ github.token }}
          # A repository variable: the number of the issue that collects the reports.
          ISSUE: ${{ vars.REPOTRIAL_ISSUE }}
        run: |
          cat report.md >>"$GITHUB_STEP_SUMMARY"
          gh issue comment "$ISSUE" --body-file report.md

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: repotrial-store
          path: .repotrial
          include-hidden-files: true
          retention-days: 30
