name: bias-audit
description: Audits a model's decisions group by group, writes the job summary and keeps the reports.

inputs:
  config:
    description: The audit's YAML config.
    required: true
  data:
    description: A file, folder or glob in place of the config's data.
  baseline:
    description: An audit.json. Its breaches only warn, unless they have worsened.
  set:
    description: Changes to the config, one KEY=VALUE on each line.
  window:
    description: last-day, last-week, last-month, last-quarter or last-year.
  since:
    description: The first day of the window.
  until:
    description: The day after the window's last.
  formats:
    description: The reports to write, with commas between. json and markdown are always written.
    default: html,pdf
  exit-zero:
    description: With true, a failed audit does not fail the step. An incomplete one and a fault still do.
    default: "false"
  artifact-name:
    description: The artifact that keeps the reports. It must be unique in a workflow run. Empty for none.
    default: bias-audit
  upload:
    description: With false, no artifact is made. GitHub Enterprise Server needs that.
    default: "true"
  extras:
    description: postgres or spark, for data that lies there.
  python-version:
    description: The Python that runs the audit. The job's own stays as it is.
    default: "3.12"

outputs:
  verdict:
    description: pass, fail, incomplete or none. Empty if the audit did not finish.
    value: ${{ steps.audit.outputs.verdict }}
  exit-code:
    description: The audit's exit code. Empty if bias-audit could not be installed.
    value: ${{ steps.audit.outputs.exit-code }}
  reports:
    description: The folder that holds the reports. Empty if the audit did not finish.
    value: ${{ steps.audit.outputs.reports }}

# Inputs reach the scripts through env alone, so none can become shell code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install bias-audit
      shell: bash
      env:
        AUDIT_PYTHON: ${{ steps.python.outputs.python-path }}
        AUDIT_EXTRAS: ${{ inputs.extras }}
        AUDIT_FORMATS: ${{ inputs.formats }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-install"

    - name: Audit
      id: audit
      shell: bash
      env:
        AUDIT_PYTHON: ${{ steps.python.outputs.python-path }}
        AUDIT_CONFIG: ${{ inputs.config }}
        AUDIT_DATA: ${{ inputs.data }}
        AUDIT_BASELINE: ${{ inputs.baseline }}
        AUDIT_SET: ${{ inputs.set }}
        AUDIT_WINDOW: ${{ inputs.window }}
        AUDIT_SINCE: ${{ inputs.since }}
        AUDIT_UNTIL: ${{ inputs.until }}
        AUDIT_FORMATS: ${{ inputs.formats }}
        AUDIT_EXIT_ZERO: ${{ inputs.exit-zero }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-audit"

    - name: Keep the reports
      if: steps.audit.outputs.reports != '' && inputs.artifact-name != '' && inputs.upload != 'false'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.audit.outputs.reports }}
        if-no-files-found: error

    - name: End with the audit's exit code
      shell: bash
      env:
        AUDIT_EXIT_CODE: ${{ steps.audit.outputs.exit-code }}
      run: exit "${AUDIT_EXIT_CODE:-4}"
