"""Fit a scikit-learn pipeline on glarray's arrays and on NumPy's, and compare the two.

It needs scikit-learn: pip install scikit-learn
"""

import os
import sys
import time

os.environ["SCIPY_ARRAY_API"] = "1"  # before SciPy is imported

import numpy as np
import sklearn
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glarray

FEATURES, FACTORS = 128, 16


def make_data(samples):
    """Noisy mixtures of a few hidden factors, labelled by the sign of the factors' sum."""
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((samples, FACTORS), np.float32)
    features = factors @ rng.standard_normal((FACTORS, FEATURES), np.float32)
    features += rng.standard_normal(features.shape, np.float32)
    return features, (factors.sum(axis=1) > 0).astype(np.int32)


def fit_and_predict(xp, features, labels):
    """The predictions and the time that they took, uploads and downloads included."""
    start = time.perf_counter()
    x, y = xp.asarray(features), xp.asarray(labels)
    model = make_pipeline(
        StandardScaler(), PCA(FACTORS, svd_solver="covariance_eigh"), RidgeClassifier(solver="svd")
    )
    return np.asarray(model.fit(x, y).predict(x)), time.perf_counter() - start


def main():
    data = make_data(2_000 if glarray.texture_config().software else 500_000)
    reference, theirs = fit_and_predict(np, *data)
    with sklearn.config_context(array_api_dispatch=True):
        _, first = fit_and_predict(glarray, *data)
        predicted, ours = fit_and_predict(glarray, *data)
    agreement = np.mean(predicted == reference)
    print(f"device   {glarray.asarray(0).device}")
    print(f"glarray  {ours * 1e3:.0f} ms ({first * 1e3:.0f} ms the first time, with compiling)")
    print(f"NumPy    {theirs * 1e3:.0f} ms")
    print(f"{agreement:.3%} of {predicted.size:,} predictions agree with NumPy's")
    return int(agreement < 0.999)


if __name__ == "__main__":
    sys.exit(main())
