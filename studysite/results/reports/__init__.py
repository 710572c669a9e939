"""An analysis as tables and figures. Exports and `analyse --out` share them; none needs Django."""
