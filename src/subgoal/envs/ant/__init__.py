"""`ant-maze`: Gymnasium's Ant, with a map."""
