"""What a journal asks of a study: its sample size, and a paragraph of methods."""

import numpy as np

from gapfit import __version__
from gapfit.impute.contract import in_words
from gapfit.metrics.sample_size import cox_snell, rows_needed
from gapfit.study.checks import candidate_parameters
from gapfit.study.records import Choice, Study
from gapfit.support.words import counted, quoted, quoted_list


def sample_size(study: Study, choice: Choice) -> str:
    data, counts = study.cv.data, np.bincount(study.cv.data.train.labels)
    with_flags = any(peer.candidate.indicator for peer in study.peers)
    parameters, rows = candidate_parameters(data, with_flags), int(counts.sum())
    r_squared = cox_snell(choice.expected["value"][0], choice.prior.log_loss)
    needed = rows_needed(parameters, r_squared, list(counts / rows))
    sentences = [
        f"The rarest class, {quoted(data.schema.classes[counts.argmin()])}, has "
        f"{counted(counts.min(), 'row')}. Before any selection, "
        f"{counted(len(data.schema.columns), 'predictor')} offered "
        f"{counted(parameters, 'candidate parameter')}"
        f"{', with the was-missing flags' if with_flags and study.has_gaps else ''}: "
        f"{counts.min() / parameters:.1f} events for each parameter.",
        "The model shows no skill, so Riley's sample size cannot be given."
        if needed is None
        else f"At the held-out Cox-Snell R² of {r_squared:.2f}, Riley et al. (2020) call for "
        f"{needed:,} rows. The table has {rows:,}: {'enough' if rows >= needed else 'too few'}.",
    ]
    if choice.trial.candidate.form != "linear":
        sentences.append("That counts a curve as one parameter, and no pair.")
    if (units := len(np.unique(data.train.groups))) < rows:
        sentences.append(f"Its rows are {counted(units, 'independent group')}.")
    return " ".join(sentences)


def methods(study: Study, choice: Choice) -> str:
    cv, data, own = study.cv, study.cv.data, choice.trial.candidate
    train, impute = choice.trial.settings.train, choice.trial.settings.impute
    by = quoted_list(data.grouped_by)
    splits = f"stratified {cv.n_folds}-fold cross-validation"
    splits += f", repeated {cv.n_repeats} times" * (cv.n_repeats > 1)
    if cv.is_forward:
        splits = f"{cv.n_folds} forward splits in the order of {quoted(data.timed_by or '')}"
    is_penalised, pairs = bool(choice.trial.figure("l2")), choice.shapes.pair_count
    sentences = [
        f"We predicted {quoted(data.schema.target)} in {counted(len(data.train.labels), 'row')} by "
        f"{'ridge-penalised ' * is_penalised}{'multinomial ' * (len(data.schema.classes) > 2)}"
        f"logistic regression (gapfit {__version__}).",
        "Numbers entered as straight lines."
        if own.form == "linear"
        else "Numbers entered as piecewise linear curves, whose smoothness was estimated by "
        f"marginal likelihood, with {counted(pairs, 'pairwise interaction')}.",
    ]
    if own.form == "linear" and train.l2 == "auto":
        sentences.append("The penalty was chosen on left-out training rows.")
    if choice.trial.fit.columns is not None:
        kept, offered = len(choice.model.columns), len(data.schema.columns)
        sentences.append(f"Forward selection kept {kept} of {offered} predictors.")
    for way, names in ("rise", train.rising), ("fall", train.falling):
        sentences += [f"The risk could only {way} with {quoted_list(names)}."] * bool(names)
    if study.has_gaps:
        rule = in_words(own.method, impute) + ", and flag each gap" * own.indicator
        sentences.append(f"Missing values were treated without the outcome, by this rule: {rule}.")
    if data.train.weights is not None:
        sentences.append("Rows were weighted.")
    together = f", with rows that share {by} kept together" if by else ""
    sentences.append(
        f"Performance was estimated by {splits}{together}; imputation, selection and tuning were "
        "repeated in each training set."
    )
    if len(study.peers) > 1:
        how = ", and its log loss and error rate were corrected for that choice"
        how += " (Tsamardinos et al. 2018)"
        if cv.sample is not None:
            how = f" on a random {len(cv.sample):,} rows, and then fitted and scored on all"
        sentences.append(
            f"The model was chosen from {len(study.peers)} candidates by log loss{how}."
        )
    if choice.tested:
        sentences.append(f"A test table of {counted(choice.tested.rows, 'row')} was only scored.")
    return " ".join(sentences)
