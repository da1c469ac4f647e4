"""The two-stage ranker behind `recommend`, `discover` and `lists`: candidates, then XGBoost."""
