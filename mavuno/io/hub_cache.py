"""The copies of a published dataset that Hugging Face's libraries keep on this machine."""

import shutil
from pathlib import Path


def delete_copies(repo: str) -> None:
    """They are caches, which either library fetches again when it is asked to."""
    from datasets import config
    from datasets.naming import camelcase_to_snakecase
    from huggingface_hub import constants

    owner, name = repo.split("/")
    downloaded = Path(constants.HF_HUB_CACHE, f"datasets--{owner}--{name}")
    prepared = Path(config.HF_DATASETS_CACHE, f"{owner}___{camelcase_to_snakecase(name)}")
    for folder in (downloaded, prepared):
        if folder.exists():
            shutil.rmtree(folder)
