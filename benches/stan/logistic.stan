data { int rows; matrix[rows, 6] x; array[rows] int y; }
parameters { vector[6] beta; }
model {
  beta ~ std_normal();
  y ~ bernoulli_logit_glm(x, 0, beta);
}
