"""The small text models that read questions and passages on any processor, without torch."""
