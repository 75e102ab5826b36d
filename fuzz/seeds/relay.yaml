neurons:
- id: in_{0}
  type: input
  content: '102'
- id: n_{1}
  type: regular
  content: 3
  rules: &rules
  - a(a^{2})^{\ast}/a\to a;1
  - (a^{2}\cup a^{4})^{+}/a^{2}\to\lambda
- {id: n_2, type: regular, content: 0, rules: *rules}
- id: end
  type: output
  content: ''
synapses:
- {from: 'in_{0}', to: 'n_{1}', weight: 2}
- {from: 'n_{1}', to: n_2, weight: 1}
- {from: n_2, to: end, weight: 1}
