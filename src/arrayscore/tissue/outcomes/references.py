"""The papers that ``methods.md`` may cite."""

REFERENCES = {
    "Allison et al. 2020": (
        "Estrogen and progesterone receptor testing in breast cancer: ASCO/CAP guideline update. "
        "J Clin Oncol."
    ),
    "Wolff et al. 2018": (
        "HER2 testing in breast cancer: ASCO/CAP clinical practice guideline focused update. J "
        "Clin Oncol."
    ),
    "Bartley et al. 2017": (
        "HER2 testing and clinical decision making in gastroesophageal adenocarcinoma: guideline "
        "from the CAP, ASCP and ASCO. J Clin Oncol."
    ),
    "Nielsen et al. 2021": (
        "Assessment of Ki67 in breast cancer: updated recommendations from the International "
        "Ki67 in Breast Cancer Working Group. J Natl Cancer Inst."
    ),
    "Goldhirsch et al. 2013": (
        "Personalizing the treatment of women with early breast cancer: highlights of the St "
        "Gallen International Expert Consensus. Ann Oncol."
    ),
    "McShane et al. 2005": (
        "Reporting recommendations for tumor marker prognostic studies (REMARK). J Natl Cancer "
        "Inst."
    ),
    "Efron 1977": "The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc.",
    "Grambsch and Therneau 1994": (
        "Proportional hazards tests and diagnostics based on weighted residuals. Biometrika."
    ),
}
# The source of each marker's usual statuses, by its key.
GUIDELINES = {
    "er": "Allison et al. 2020",
    "pr": "Allison et al. 2020",
    "her2": "Wolff et al. 2018",
    "ki67": "Nielsen et al. 2021",
}
# In their place, where a lab has chosen other rules than the usual ones.
RULE_SETS = {
    "gastric": "by the rules for resections, Bartley et al. 2017",
    "gastric-biopsy": "by the rules for biopsies, Bartley et al. 2017",
}
