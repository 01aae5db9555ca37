-- The page that a source stands for.
ALTER TABLE sources ADD COLUMN site TEXT;
