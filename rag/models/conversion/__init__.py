"""Downloading a model and converting it to CTranslate2 int8, without PyTorch."""
