"""scikit-learn's classifiers, for tests/automl/learners/python.rs."""

import bench_core
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

MODELS = {
    "forest": RandomForestClassifier(random_state=bench_core.seed, n_jobs=bench_core.cores),
    "logistic": LogisticRegression(max_iter=1000),
}


def fit(name, x, y):
    global model
    model = MODELS[name].fit(x, y)


def predict(x):
    return model.predict_proba(x)
