"""The peripheral manager, as an application sees it and as independent centrals do."""
