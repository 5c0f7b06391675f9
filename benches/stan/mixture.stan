data { vector[1000] y; }
parameters { vector[2] mu; real<lower=0, upper=1> share; vector<lower=0>[2] sigma; }
model {
  mu ~ std_normal();
  share ~ beta(5, 5);
  sigma ~ normal(0, 2);
  for (own in y) {
    target += log_mix(share, normal_lpdf(own | mu[1], sigma[1]), normal_lpdf(own | mu[2], sigma[2]));
  }
}
